"""Input that a list, a schema or a declared type has narrowed, beside input that it has not."""

from tests.analysis.markers import assert_marked


def test_a_mappings_keys_are_told_from_its_values():
    assert_marked("""
        from flask import request
        def filtered(db):
            changes = {k: v for k, v in request.json.items() if k in {"name", "email"}}
            db.execute("UPDATE t SET " + ", ".join(f"{k} = ?" for k in changes))
            db.execute("UPDATE t SET " + ", ".join(f"{k} = ?" for k, v in changes.items()))
            db.execute("INSERT INTO t (" + ", ".join(changes) + ") VALUES (?)")
            pairs = (f"{k} = '{v}'" for k, v in changes.items())
            db.execute("UPDATE t SET " + ", ".join(pairs))  # finding: CWE-89
            both = {**changes, **request.json}
            db.execute("INSERT INTO t (" + ", ".join(both) + ") VALUES (?)")  # finding: CWE-89
        def unfiltered(db):
            changes = {k: v for k, v in request.json.items() if v}
            db.execute("UPDATE t SET " + ", ".join(f"{k} = ?" for k in changes))  # finding: CWE-89
        def filled(db):
            changes = {}
            for column in ("name", "email"):
                changes[column] = request.json[column]
            db.execute("INSERT INTO t (" + ", ".join(changes.keys()) + ") VALUES (?)")
            changes[request.json["more"]] = 1
            db.execute("INSERT INTO t (" + ", ".join(changes) + ") VALUES (?)")  # finding: CWE-89
    """)


def test_a_set_within_an_allow_list():
    assert_marked("""
        from flask import abort, request
        COLUMNS = {"name", "email"}
        def by_difference(db):
            wanted = request.args.getlist("column")
            db.execute(f"SELECT {', '.join(wanted)} FROM t")  # finding: CWE-89
            if set(wanted) - COLUMNS:
                abort(400)
            db.execute(f"SELECT {', '.join(wanted)} FROM t")
        def by_comparison(db):
            wanted = request.get_json()
            if wanted.keys() <= COLUMNS:
                db.execute(f"SELECT {', '.join(wanted)} FROM t")
            else:
                db.execute(f"SELECT {', '.join(wanted)} FROM t")  # finding: CWE-89
    """)


def test_a_declared_pattern_must_admit_only_words():
    assert_marked("""
        import os
        from fastapi import FastAPI, Query
        from pydantic import BaseModel, Field
        app = FastAPI()
        class Ping(BaseModel):
            host: str = Field(pattern=r"^[a-z0-9.]+$")
            note: str = Field(pattern=r"^.+$")
        @app.post("/")
        def ping(body: Ping, mode: str = Query(pattern="^(fast|slow)$")):
            os.system(f"ping {body.host} {mode}")
            os.system(f"echo {body.note}")  # finding: CWE-78
    """)


def test_a_free_form_body_can_hold_query_operators():
    assert_marked("""
        from fastapi import FastAPI
        from pymongo import MongoClient
        app, users = FastAPI(), MongoClient().shop.users
        @app.post("/")
        def find(body: dict, name: str):
            users.find_one({"name": name})
            users.find_one({"name": body["name"]})  # finding: CWE-943
    """)


def test_options_with_choices_or_numbers():
    assert_marked("""
        import argparse, click, os
        parser = argparse.ArgumentParser()
        parser.add_argument("-t", "--target-name", choices=["a", "b"])
        parser.add_argument("--count", type=int)
        parser.add_argument("--note")
        options = parser.parse_args()
        os.system(f"deploy {options.target_name} {options.count}")
        os.system(f"deploy {options.note}")  # finding: CWE-78
        @click.option("--target", type=click.Choice(["a", "b"]))
        @click.option("--note")
        def main(target, note):
            os.system(f"deploy {target}")
            os.system(f"deploy {note}")  # finding: CWE-78
    """)


def test_a_quoted_identifier_and_a_resolved_host():
    assert_marked("""
        import ipaddress, socket, requests
        from urllib.parse import urlparse
        from flask import request
        def count(db):
            table = request.args["table"].replace('"', '""')
            db.execute(f'SELECT COUNT(*) FROM "{table}"')
        def is_public(url):
            found = socket.getaddrinfo(urlparse(url).hostname, None)
            return all(ipaddress.ip_address(each[4][0]).is_global for each in found)
        def fetch():
            if is_public(request.args["a"]):
                requests.get(request.args["a"])
                requests.get(request.args["b"])  # finding: CWE-918
    """)


def test_callbacks_that_filter_test_and_convert():
    assert_marked(
        """
        const COLUMNS = ["name", "email"];
        app.patch("/", async (req, res) => {
          const keys = Object.keys(req.body);
          pool.query(`SELECT ${keys.filter((key) => COLUMNS.includes(key)).join()} FROM t`);
          pool.query(`SELECT ${keys.filter((key) => key).join()} FROM t`); // finding: CWE-89
          pool.query(`SELECT * FROM t WHERE id IN (${req.query.ids.split(",").map(Number)})`);
          if (keys.every((key) => COLUMNS.includes(key))) pool.query(`SELECT ${keys} FROM t`);
        });
        """,
        "javascript",
    )


def test_a_schema_narrows_each_field_by_its_type():
    assert_marked(
        """
        import { z } from "zod";
        const Search = z.object({ sort: z.enum(["id"]), limit: z.number().int(), q: z.string() });
        app.post("/", async (req, res) => {
          const { sort, limit, q } = Search.parse(req.body);
          pool.query(`SELECT * FROM t ORDER BY ${sort} LIMIT ${limit}`);
          pool.query(`SELECT * FROM t WHERE a = '${q}'`); // finding: CWE-89
          const { data } = Search.safeParse(req.body);
          User.findOne({ name: data.q });
          pool.query(`SELECT * FROM t WHERE a = '${data.q}'`); // finding: CWE-89
        });
        app.get("/", query("limit").optional().isInt(), async (req, res) => {
          if (!validationResult(req).isEmpty()) return;
          pool.query(`SELECT * FROM t LIMIT ${req.query.limit}`);
          pool.query(`SELECT * FROM t ORDER BY ${req.query.sort}`); // finding: CWE-89
        });
        """,
        "typescript",
    )


def test_tool_arguments_and_hono_requests_are_untrusted():
    assert_marked(
        """
        import { sql } from "drizzle-orm";
        const server = new McpServer({ name: "notes" });
        server.tool("read", {}, async ({ name }) => fs.readFile(name)); // finding: CWE-22
        app.get("/", (c) => sql.raw(`select ${c.req.query("column")}`)); // finding: CWE-89
        """,
        "typescript",
    )


def test_text_read_back_as_markup_is_escaped():
    assert_marked(
        """
        function plain(text) {
          const holder = document.createElement("div");
          holder.textContent = text;
          return holder.innerHTML;
        }
        list.innerHTML = `<p>${plain(location.hash)}</p>`;
        list.innerHTML = `<p>${location.hash}</p>`; // finding: CWE-79
        """,
        "javascript",
    )


def test_lists_that_become_placeholders_or_numbers():
    assert_marked(
        """
        class Search {
          @PostMapping("/") void find(@RequestBody List<String> ids, JdbcTemplate db) {
            String marks = ids.stream().map(id -> "?").collect(Collectors.joining(","));
            db.queryForList("SELECT * FROM t WHERE id IN (" + marks + ")");
            String given = ids.stream().map(id -> id.trim()).collect(Collectors.joining(","));
            db.queryForList("SELECT * FROM t WHERE id IN (" + given + ")"); // finding: CWE-89
          }
        }
        """,
        "java",
    )
    assert_marked(
        """<?php
        $numbers = implode(',', array_map('intval', $_POST['ids']));
        $wpdb->get_results("SELECT * FROM t WHERE id IN ($numbers)");
        $wpdb->get_results("SELECT * FROM t WHERE id = " . $_GET['id']); // finding: CWE-89
        """,
        "php",
    )
    assert_marked(
        """
        User.order("name #{params[:way].presence_in(%w[asc desc])}")
        User.order("name #{params[:way]}") # finding: CWE-89
        """,
        "ruby",
    )


def test_line_breaks_taken_out_before_logging():
    assert_marked("""
        import logging
        from flask import request
        def sign_in():
            name = request.form["name"]
            logging.info("".join(letter for letter in name if letter.isprintable()))
            logging.info(" ".join(name.splitlines()))
            logging.info(name.translate({10: None, 13: None}))
            logging.info(name.encode("unicode_escape").decode())
            logging.info(" ".join(name.split(",")))  # finding: CWE-117
    """)


def test_a_number_format_and_a_member_of_an_enum():
    assert_marked("""
        import enum, os
        from flask import request
        class Action(enum.Enum):
            start = "start"
        def act():
            os.system(f"service {Action[request.json['action']].value} {request.json['pid']:d}")
            os.system(f"service {request.json['name']:>8}")  # finding: CWE-78
    """)
