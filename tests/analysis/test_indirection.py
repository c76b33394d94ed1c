"""Weaknesses and checks that are one step removed from the call that they concern."""

from tests.analysis.markers import assert_marked


def test_only_the_path_whose_parents_are_checked_is_confined():
    assert_marked("""
        BASE = Path("/srv/docs")
        def view():
            path = (BASE / request.args["a"]).resolve()
            other = (BASE / request.args["b"]).resolve()
            if path != BASE and BASE not in path.parents:
                raise ValueError
            path.read_text()
            other.read_text()  # finding: CWE-22
    """)


def test_a_returned_list_keeps_its_program_apart_from_its_arguments():
    assert_marked("""
        def command(short):
            if short:
                return ["ls", *sys.argv[1:]]
            words = ["ls"] + [f"-{flag}" for flag in FLAGS]
            words.extend(sys.argv[1:])
            return [*words, "--", *FILES]
        def chosen():
            return [sys.argv[1], *sys.argv[2:]]
        def main(short):
            subprocess.run(command(short))
            subprocess.run(chosen())  # finding: CWE-78
    """)


def test_extending_a_command_leaves_each_word_in_its_place():
    assert_marked("""
        def view():
            listing, shell, empty = ["ls", "--"], ["sh"], []
            listing.extend(request.args.getlist("a"))
            subprocess.run(listing)
            shell.extend(["-c", request.args["a"]])
            subprocess.run(shell)  # finding: CWE-78
            empty.extend(request.args.getlist("a"))
            subprocess.run(empty)  # finding: CWE-78
    """)


def test_options_made_by_dict_are_read_as_keywords():
    assert_marked("""
        def search(word):
            loose, strict = dict(shell=True, text=True), dict(shell=False)
            subprocess.run(f"grep {word} log", **loose)  # finding: CWE-78
            subprocess.run(["grep", word, "log"], **strict)
    """)


def test_a_query_is_judged_by_its_text_when_a_wrapper_runs_it():
    assert_marked("""
        class Store:
            def _run(self, query, values=()):
                return self.connection.execute(query, values)
            def careless(self, name):
                return self._run(f"SELECT * FROM t WHERE name = '{name}'")  # finding: CWE-89
            def careful(self, name):
                return self._run("SELECT * FROM t WHERE name = ?", (name,))
    """)


def test_a_template_from_a_parameter_needs_a_sandbox():
    assert_marked("""
        from jinja2 import Environment
        from jinja2.sandbox import SandboxedEnvironment
        def render(text):
            Environment(autoescape=True).from_string(text)  # finding: CWE-1336
            SandboxedEnvironment(autoescape=True).from_string(text)
    """)


def test_an_aiohttp_request_is_known_by_its_parts():
    assert_marked("""
        async def handle(req):
            os.remove(req.match_info["name"])  # finding: CWE-22
            os.remove(req.rel_url.query["name"])  # finding: CWE-22
    """)


def test_a_predictable_path_object_in_the_temporary_folder():
    assert_marked("""
        def stash(text):
            path = Path(tempfile.gettempdir()) / "report.txt"
            path.write_text(text)  # finding: CWE-377
            path.open("w")  # finding: CWE-377
            path.open()
            (Path(tempfile.mkdtemp()) / "report.txt").write_text(text)
    """)


def test_a_directory_filter_is_known_by_its_shape():
    assert_marked("""
        def find(connection, index, name):
            connection.search("dc=example", f"(&(ou=staff)(uid={name}))")  # finding: CWE-90
            index.search("people", f"name: {name}")
    """)


def test_a_yaml_loader_is_as_safe_as_its_base():
    code = """
        class Tagged(yaml.{}):
            pass
        def load(text):
            return yaml.load(text, Loader=Tagged)  {}
    """
    assert_marked(code.format("SafeLoader", ""))
    assert_marked(code.format("Loader", "# finding: CWE-502"))


def test_a_go_map_vouches_only_for_the_key_that_it_holds():
    assert_marked(
        """
        package main
        var columns = map[string]bool{"name": true}
        func list(w http.ResponseWriter, r *http.Request) {
            column, other := r.FormValue("a"), r.FormValue("b")
            if columns[other] && ready {
                db.Query("SELECT * FROM t ORDER BY " + other)
            }
            if !columns[column] {
                return
            }
            db.Query("SELECT * FROM t ORDER BY " + column)
            db.SelectContext(ctx, &rows, "SELECT * FROM t ORDER BY " + other) // finding: CWE-89
        }
        func ping(w http.ResponseWriter, r *http.Request) {
            host := r.FormValue("host")
            if net.ParseIP(host) != nil {
                exec.Command("sh", "-c", "ping " + host)
            }
            exec.Command("sh", "-c", "ping " + host) // finding: CWE-78
        }
        """,
        "go",
    )


def test_every_link_of_a_chain_writes_to_the_builder():
    assert_marked(
        """
        class Users {
            void find(String name, int age) {
                StringBuilder query = new StringBuilder("SELECT * FROM t WHERE");
                query.append(" age = ").append(age);
                jdbc.queryForList(query.toString());
                query.append(" AND name = '").append(name).append("'");
                jdbc.queryForList(query.toString()); // finding: CWE-89
            }
        }
        """,
        "java",
    )


def test_javascript_values_pass_through_relative_paths_and_array_callbacks():
    assert_marked(
        """
        function makeApiKey() {
          return Array.from(Array(32), () => Math.random() * 16).join(''); // finding: CWE-330
        }
        app.get('/', (req, res) => {
          const file = path.resolve(ROOT, req.query.file);
          fs.unlinkSync(file); // finding: CWE-22
          if (path.relative(ROOT, file).startsWith('..')) return;
          res.sendFile(file);
        });
        """,
        "javascript",
    )


def test_a_copy_loop_must_stop_at_the_end_of_its_buffer():
    assert_marked(
        """
        void to_the_end(const char *s) {
            char buf[16];
            for (int i = 0; s[i]; i++) buf[i] = s[i]; // finding: CWE-787
        }
        void by_length(const char *s) {
            char buf[16];
            size_t n = strlen(s);
            for (size_t i = 0; i < n; i++) buf[i] = s[i]; // finding: CWE-787
        }
        void limited(const char *s) {
            char buf[16];
            for (size_t i = 0; i < strlen(s) && i < 15; i++) buf[i] = s[i];
        }
        void measured(const char *s) {
            char buf[16];
            size_t n = strlen(s);
            if (n >= sizeof buf) return;
            for (size_t i = 0; i < n; i++) buf[i] = s[i];
            for (size_t j = 0; s[j]; j++) buf[j] = s[j];
        }
        void from_an_array(void) {
            char buf[16], s[] = "short";
            for (int i = 0; s[i]; i++) buf[i] = s[i];
        }
        """,
        "c",
    )


def test_a_sum_of_lengths_leaves_no_room_for_the_terminator():
    code = """
        char *join(const char *a, const char *b) {{
            char *both = malloc(strlen(a) + strlen(b){});
            if (!both) return NULL;
            strcpy(both, a); {}
            return both;
        }}
    """
    assert_marked(code.format("", "// finding: CWE-120"), "c")
    assert_marked(code.format(" + 1", ""), "c")


def test_a_call_that_is_handed_to_a_thread_is_still_a_call():
    assert_marked("""
        async def view():
            name = request.args["name"]
            await asyncio.to_thread(subprocess.run, f"ls {name}", shell=True)  # finding: CWE-78
            await loop.run_in_executor(None, os.system, f"ls {name}")  # finding: CWE-78
            await asyncio.to_thread(subprocess.run, ["ls", "--", name])
            boto3.client("s3").download_file("bucket", name, "/srv/" + name)  # finding: CWE-22
    """)
