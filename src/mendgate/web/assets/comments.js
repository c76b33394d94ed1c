// One comment of a review, as a card under its lines.

import { el } from "./dom.js";
import { prose } from "./labels.js";

/** `act` has keep, remove, edit, type and close. */
export function commentCard(comment, act, isEditing) {
  const { decision, proof } = comment;
  const kind = decision === "added" ? "Yours" : proof ? "Proven" : "Opinion";
  const button = (label, action) =>
    el("button.small", { onclick: () => action(comment), tabindex: -1 }, label);
  const editor = () =>
    el(
      "textarea",
      {
        "aria-label": "Comment",
        oninput: ({ target }) => act.type(comment, target.value),
        onkeydown: (event) => {
          const ends = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
          if (!ends || event.isComposing) return;
          event.preventDefault();
          act.close(comment);
        },
      },
    );
  const text = isEditing ? Object.assign(editor(), { value: comment.comment }) : null;
  return el(
    `div.remark.comment-card.${proof ? "finding" : "warning"}`,
    { tabindex: 0, "data-decision": decision },
    el(
      "p.toolbar",
      el("strong", kind),
      el("span.muted.decision", !["open", "added"].includes(decision) && decision),
      button("Keep", act.keep),
      button("Edit", act.edit),
      button("Remove", act.remove),
    ),
    text ?? el("p.text.said", prose(comment.comment)),
    proof && el("p", el("b", "Proof: "), prose(proof)),
  );
}
