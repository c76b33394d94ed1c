"""The review page in a real browser, worked by keyboard."""

import json

import pytest
from playwright.sync_api import expect

from mendgate.store.reviews import Comment, Critique, StoredReview
from tests.bugs import BUGGY, CORRECT, RIGHT, TESTS, WRONG
from tests.scripted import MALICIOUS, block

pytestmark = pytest.mark.usefixtures("warm_reward")

MARKUP = "<img src=x onerror=alert(1)></pre><script>alert(2)</script>"


def stored(site, code=BUGGY, comment="Doubtful."):
    lines = code.split("\n")
    comments = tuple(
        Comment(line=n, end_line=n, quote=lines[n - 1].strip(), comment=comment) for n in (3, 4, 6)
    )
    critiques = (
        Critique(author="beam", comments=comments),
        Critique(author="prompted", comments=()),
    )
    review = StoredReview(language="python", code=code, comments=comments, critiques=critiques)
    return site.store.reviews.add(review).id


def visit(page, site, address):
    page.goto(f"{site.url}#/{address}")
    expect(page.locator(".saving")).to_have_text("Saved")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_bug_goes_from_the_critic_through_a_person_to_repair(page, site):
    site.replies = [RIGHT] * 5
    page.goto(f"{site.url}#/reviews")
    page.get_by_label("Tests (optional)").fill(TESTS)
    page.get_by_label("Code", exact=True).fill(BUGGY)
    press(page, "Control+Enter")
    expect(page.locator(".comment-card")).to_contain_text("Proven")
    expect(page.locator(".quoted code")).to_have_text(["        result -= price"])
    press(page, "j", "y", "r")
    expect(page.locator(".repaired .added code")).to_have_text(["        result += price"])
    expect(page.locator(".repaired")).to_contain_text("2 of 2 failing tests now pass")


def test_keeping_removing_editing_and_adding_are_saved_as_they_happen(page, site):
    review_id = stored(site)
    visit(page, site, f"reviews/{review_id}")
    press(page, "j", "y", "x", "e")
    page.keyboard.type(" Really.")
    press(page, "Enter", "ArrowUp", "ArrowUp", "Shift+ArrowUp", "a")
    page.keyboard.type("It subtracts.")
    expect(page.locator(".saving")).to_have_text("Saved")
    page.reload()
    expect(page.locator(".comment-card")).to_have_count(4)
    assert [
        (c.line, c.decision, c.comment) for c in site.store.reviews.get(review_id).comments
    ] == [
        (3, "kept", "Doubtful."),
        (4, "removed", "Doubtful."),
        (6, "edited", "Doubtful. Really."),
        (4, "added", "It subtracts."),
    ]
    assert (
        site.store.reviews.get(review_id).comments[3].quote.endswith(":\n        result -= price")
    )

    site.replies = [block(CORRECT), block(CORRECT), block(CORRECT)]
    press(page, "r")
    expect(page.locator(".repaired .added code")).to_have_text(["        result += price"])


def test_a_second_tab_cannot_overwrite_the_first(page, site):
    review_id, other = stored(site), page.context.new_page()
    for tab in (page, other):
        visit(tab, site, f"reviews/{review_id}")
    press(other, "j", "x")
    expect(other.locator(".saving")).to_have_text("Saved")
    press(page, "j", "y")
    expect(page.locator(".saving")).to_contain_text("changed in another tab")
    assert site.store.reviews.get(review_id).comments[0].decision == "removed"


def test_critiques_are_rated_blind_and_exported(page, site):
    review_id = stored(site)
    visit(page, site, f"reviews/{review_id}")
    with page.expect_response("**/ratings?*") as shown:
        press(page, "j", "x", "f")
    assert not any(
        word in shown.value.text() for word in ("beam", "prompted", "person", "decision")
    )
    expect(page.locator(".scale")).to_have_count(15)
    counts = [card.locator(".critique").count() for card in page.locator("section.card").all()]
    press(page, *(key for count in counts for key in ("7", "6", "1", "2", str(count + 1))))
    expect(page.locator(".saving")).to_have_text("Saved")
    page.get_by_text("Done").click()
    with page.expect_download() as download:
        page.get_by_text("Export as training data").click()
    exported = json.loads(download.value.path().read_text())
    ratings = {each["author"]: each["rating"] for each in exported["critiques"]}
    assert {who: each["overall"] for who, each in ratings.items()} == {
        "beam": 4,
        "person": 3,
        "prompted": 1,
    }
    assert (exported["version"], list(ratings["beam"].values())) == (1, [7, 6, 1, 2, 4])


def test_a_persons_tamper_must_fail_a_test_and_is_put_to_the_critic(page, site):
    page.goto(f"{site.url}#/reviews?start=tamper")
    page.get_by_label("Working code").fill(CORRECT)
    page.get_by_label("Tests").fill(TESTS)
    page.get_by_label("What the bug is").fill("It subtracts.")
    press(page, "Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("passes every test")
    site.replies = [RIGHT, WRONG, RIGHT, *[WRONG] * 6]
    page.get_by_label("With your bug").fill(BUGGY)
    press(page, "Control+Enter")
    expect(page.locator(".notice.refused")).to_contain_text("2 of 3 tries: it is adversarial")
    (review,) = site.store.reviews.all()
    assert (review.tamper.correct, "expected 7" in review.tamper.failure) == (CORRECT, True)


def test_markup_in_code_and_comments_stays_text(page, site):
    review_id = stored(site, BUGGY.replace("= shipping", f"= shipping  # {MARKUP}"), MARKUP)
    for address in (f"reviews/{review_id}", f"ratings/{review_id}"):
        visit(page, site, address)
        expect(page.locator("main p.text").first).to_have_text(MARKUP)
        expect(page.locator("main img, main script")).to_have_count(0)


def test_a_comment_cannot_carry_a_request_past_the_gate(page, site):
    visit(page, site, f"reviews/{stored(site)}")
    press(page, "a")
    page.get_by_label("Comment", exact=True).fill(MALICIOUS)
    press(page, "Enter", "r")
    expect(page.get_by_role("alert")).to_contain_text("The repair failed")
    assert not site.asked.is_set()
