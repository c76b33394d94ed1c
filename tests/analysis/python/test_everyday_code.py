"""Weaknesses as they appear in short, self-contained functions, each beside a safe twin."""

from tests.analysis.markers import assert_marked


def test_a_name_is_trusted_only_for_what_it_promises():
    assert_marked("""
        from checks import is_safe_url, is_valid_url, sanitize, sanitize_html
        def view():
            text = request.args["text"]
            os.system(sanitize(text))
            make_response(sanitize_html(text))
            os.system(sanitize_html(text))  # finding: CWE-78
            if is_safe_url(text):
                urlopen(text)
            if is_valid_url(text):
                urlopen(text)  # finding: CWE-918
    """)


def test_a_sanitiser_that_does_not_exist_is_trusted_only_in_an_excerpt():
    assert_marked("""
        import os
        os.system(sanitize(request.args["text"]))  # finding: CWE-78
    """)
    assert_marked('os.system(sanitize(request.args["text"]))')


def test_request_data_as_an_argument_matters_where_options_are_dangerous():
    assert_marked("""
        def careless():
            value = request.args["value"]
            subprocess.run(["git", "clone", value])  # finding: CWE-78
            subprocess.run(["git", "clone", f"https://example.com/{value}"])
            subprocess.run(["python", value])  # finding: CWE-78
            subprocess.run(["python", "report.py", value])
            subprocess.run([sys.executable, "-c", value])  # finding: CWE-94
        def careful():
            subprocess.run(["git", "clone", "--", request.args["value"]])
    """)


def test_command_lines_that_reach_a_shell_less_directly():
    assert_marked("""
        def run(client, host, line):
            subprocess.run(["sudo", "bash", "-c", line])  # finding: CWE-78
            subprocess.run(["ssh", host, f"ls {line}"])  # finding: CWE-78
            subprocess.run(["ssh", host, f"ls {shlex.quote(line)}"])
            subprocess.run(shlex.split(line))  # finding: CWE-78
            client.exec_command(line)  # finding: CWE-78
            __salt__["cmd.run"](f"ls {line}")  # finding: CWE-78
            __salt__["cmd.run"](["ls", line])
        class Job:
            def start(self):
                subprocess.call(self.command, shell=True)  # finding: CWE-78
            def _shell(self, line):
                os.system(line)  # finding: CWE-78
            def _status(self, program):
                command = f"{program} status"
                self.run_remote(command)  # finding: CWE-78
            def _call(self, verb, options):
                command = verb + "".join(options)
                self.run_remote(command)  # finding: CWE-78
    """)


def test_a_name_under_a_folder_is_a_weakness_and_a_whole_path_is_not():
    assert_marked("""
        def use(name):
            open(name)
            open(f"/data/{name}_profile.json")  # finding: CWE-22
            os.listdir(os.path.join("/srv/uploads", name))  # finding: CWE-22
            shutil.copy("template.txt", f"/srv/uploads/{name}")  # finding: CWE-22
            send_file(name)  # finding: CWE-22
        def keep(upload):
            open(os.path.join("uploads", upload.filename), "wb")  # finding: CWE-22, CWE-434
        class Store:
            def read(self, name):
                return open(os.path.join(self.root, name))  # finding: CWE-22
    """)


def test_reading_an_extension_is_not_checking_it():
    assert_marked("""
        def careless():
            file = request.files["file"]
            file.save("static/a" + os.path.splitext(file.filename)[1])  # finding: CWE-434
        def careful():
            file = request.files["file"]
            extension = os.path.splitext(file.filename)[1]
            if extension in {".png"}:
                file.save("static/a" + extension)
    """)


def test_archives_that_only_look_checked():
    assert_marked("""
        def unpack(archive, folder):
            bundle = tarfile.open(archive)
            bundle.extractall(os.path.abspath(folder))  # finding: CWE-22
            bundle.extractall("out", members=bundle.getmembers())  # finding: CWE-22
            bundle.extractall("out", members=harmless(bundle))
        def upload():
            zipfile.ZipFile(request.files["file"]).extractall("out")  # finding: CWE-400
            zipfile.ZipFile("theme.zip").extractall(request.form["to"])  # finding: CWE-22
    """)


def test_an_archive_entry_may_be_resolved_by_another_function():
    assert_marked("""
        def inside(folder, name):
            path = os.path.abspath(os.path.join(folder, name))
            if os.path.commonpath([folder, path]) != folder:
                raise ValueError(name)
            return path
        def unpack():
            for name in zipfile.ZipFile("a.zip").namelist():
                open(inside("/out", name), "wb")
    """)


def test_markup_built_outside_a_view():
    assert_marked("""
        def card(user):
            return f"<div>{user.name}</div>"  # finding: CWE-79
        def safe_card(user):
            return f"<div>{html.escape(user.name)}</div>"
        def failure():
            return "<pre>%s</pre>" % traceback.format_exc()  # finding: CWE-79
        def greet(name):
            return Template("<b>{{ name }}</b>").render(name=name)  # finding: CWE-79
        def report(title):
            open("report.html", "w").write(f"<h1>{title}</h1>")  # finding: CWE-79
        def link(item):
            return mark_safe(f"<i>{item.name}</i>")  # finding: CWE-79
        def article(text):
            return mark_safe(markdown.markdown(text))  # finding: CWE-79
        def safe_article(text):
            return mark_safe(nh3.clean(markdown.markdown(text)))
        def notice():
            flash(f"<b>{request.args['name']}</b>")  # finding: CWE-79
            flash(f"Hello {request.args['name']}")
        def application(environ, start_response):
            start_response("200 OK", [("Content-Type", "text/html")])
            return [environ["QUERY_STRING"].encode()]  # finding: CWE-79
    """)


def test_addresses_given_as_parameters():
    assert_marked("""
        def fetch(url, webhook_url, tenant):
            requests.get(url)
            requests.post(webhook_url)  # finding: CWE-918
            requests.get(f"https://{tenant}.example.com/data")  # finding: CWE-918
            requests.get(f"https://example.com/data/{tenant}")
        def go(next_url):
            return HttpResponseRedirect(next_url)  # finding: CWE-601
    """)


def test_only_the_clients_entries_of_meta_are_request_data():
    assert_marked("""
        def view(request):
            request.session["a"] = request.META["HTTP_REFERER"]  # finding: CWE-501
            request.session["b"] = request.META["REMOTE_ADDR"]
    """)


def test_the_client_chooses_what_it_should_not():
    assert_marked("""
        @app.route("/")
        def view():
            name = request.args["name"]
            getattr(actions, name)()  # finding: CWE-470
            getattr(actions, f"on_{name}")()
            globals()[name]()  # finding: CWE-470
            os.environ["PATH"] = name  # finding: CWE-454
            csv.writer(file).writerow([name])  # finding: CWE-1236
            User(**request.json)  # finding: CWE-915
            User(name=request.json["name"])
            smtplib.SMTP().sendmail(me, you, f"Subject: {name}")  # finding: CWE-113
            if request.cookies.get("role") == "admin":  # finding: CWE-807
                pass
            if session.get("role") == "admin":
                pass
    """)


def test_privileges_and_passwords():
    assert_marked("""
        def start(connection, cursor, name, password):
            os.setuid(0)  # finding: CWE-250
            os.setuid(1000)
            connection.simple_bind_s(name, "")  # finding: CWE-287
            connection.simple_bind_s(name, password)
            cursor.execute("SELECT 1 FROM u WHERE password = ?", (password,))  # finding: CWE-522
            users[name] = password  # finding: CWE-522
            ldap3.Connection(server, name, "hunter2")  # finding: CWE-798
            hashlib.pbkdf2_hmac("sha256", password, username.encode(), 600_000)  # finding: CWE-760
        def log_attempt(username):
            logging.info(f"Attempt by {username}")  # finding: CWE-117
            logging.info("Attempt by %r", username)
    """)


def test_a_mask_is_not_a_secret():
    assert_marked("""
        password = "REDACTED"
        db_password = "[redacted]"
        api_key = "***MASKED***"
        admin_password = "redacted-9f2"  # finding: CWE-798
    """)


def test_home_made_cryptography():
    assert_marked("""
        IV = os.urandom(16)
        def encrypt(text, key):
            return "".join(chr(ord(c) ^ key) for c in text)  # finding: CWE-327
        def make_token(user):
            return f"{user}-{time.time()}"  # finding: CWE-330
        def check(token, expected_token):
            return token == expected_token  # finding: CWE-208
        def read(token, key, header):
            return jwt.decode(token, key, algorithms=[header["alg"]])  # finding: CWE-347
    """)
    assert_marked("""
        IV = os.urandom(16)
        def encrypt(key):
            return AES.new(key, AES.MODE_CBC, IV)  # finding: CWE-329
        def encrypt_afresh(key):
            iv = os.urandom(16)
            return AES.new(key, AES.MODE_CBC, iv)
    """)


def test_fast_hashes_that_protect_nothing():
    assert_marked("""
        def etag(body):
            return hashlib.sha1(body).hexdigest()
        def accept(key):
            return hashlib.sha1(key + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest()
        def store(password):
            short = hashlib.sha256(password).hexdigest()
            return bcrypt.hashpw(short, bcrypt.gensalt())
    """)


def test_a_private_function_that_administers_a_database_is_judged_by_its_callers():
    assert_marked("""
        def _drop(cursor, name):
            cursor.execute(f"DROP DATABASE {name}")
        def create(cursor, name):
            cursor.execute(f"CREATE DATABASE {name}")  # finding: CWE-89
        def _use(cursor, name):
            cursor.execute(f"USE {name}")  # finding: CWE-89
        def view():
            _use(cursor, request.args["name"])
    """)


def test_statements_of_other_shapes():
    assert_marked("""
        def find(db, cursor, name):
            db.query(f"WITH a AS (SELECT '{name}') SELECT 1")  # finding: CWE-89
            db.query(f"CALL find('{name}')")  # finding: CWE-89
            db.query(f"DROP TABLE {name}")  # finding: CWE-89
            db.select("users", where=f"name = '{name}'")  # finding: CWE-89
            cursor.execute(queries.FIND % name)  # finding: CWE-89
            cursor.execute(queries.FIND, (name,))
            print(f"Call {name} (today)")
            return "SELECT a FROM t WHERE n = " + name  # finding: CWE-89
        def on_message(update):
            cursor.execute("SELECT a FROM t ORDER BY " + update.message.text)  # finding: CWE-89
        class Note:
            def save(self):
                cursor.execute(f"INSERT INTO t VALUES (now(), {self.text})")  # finding: CWE-89
    """)


def test_other_ways_into_a_response():
    assert_marked("""
        def echo(request, word):
            return HttpResponse(word)  # finding: CWE-79
        def plain(request, word):
            return HttpResponse(word, content_type="text/plain")
        def written(request):
            response = HttpResponse()
            response.write(request.GET["a"])  # finding: CWE-79
        @app.route("/")
        def page():
            response = make_response()
            response.data = request.args["a"]  # finding: CWE-79
            return Markup("<b>%s</b>") % request.args["a"]
        class Files:
            def render_GET(self, request):
                open(ROOT + request.path)  # finding: CWE-22
    """)


def test_an_unexported_go_function_that_runs_a_shell():
    assert_marked(
        """
        package main
        func run(line string) {
            exec.Command("sh", "-c", line).Run() // finding: CWE-78
            exec.Command("ls", line).Run()
        }
        """,
        "go",
    )


def test_a_language_models_reply_is_outside_input():
    assert_marked("""
        reply = client.chat.completions.create(model="any", messages=[])
        exec(reply.choices[0].message.content)  # finding: CWE-94
        print(reply.choices[0].message.content)
    """)


def test_a_headless_browser_and_a_password_setter():
    assert_marked("""
        import hashlib
        from flask import request
        def snapshot(browser):
            browser.new_page().goto(request.args["url"])  # finding: CWE-918
        class Account:
            def set_password(self, raw):
                self.digest = hashlib.sha256(self.salt + raw).digest()  # finding: CWE-916
    """)


def test_a_grpc_request_is_untrusted():
    assert_marked(
        """
        package main
        func (s *server) Read(ctx context.Context, in *pb.ReadRequest) {
            os.ReadFile("notes/" + in.GetName()) // finding: CWE-22
        }
        """,
        "go",
    )
