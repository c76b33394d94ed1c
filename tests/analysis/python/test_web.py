from tests.analysis.markers import assert_marked


def test_pages():
    assert_marked("""
        @app.route("/")
        def page():
            name = request.args.get("name", "")
            if a:
                return "Hello " + name  # finding: CWE-79
            if b:
                return f"Hello {escape(name)}", 200
            if c:
                return render_template("page.html", name=name)
            if d:
                return {"name": name}
            if e:
                return jsonify(name=name)
            if f:
                return Response(name, mimetype="text/plain")
            if g:
                return f"Page {request.args.get('page', type=int)} of {request.path}"
            return make_response(f"<b>{name}</b>")  # finding: CWE-79
        @api.get("/")
        def data(name: str):
            return f"Hello {name}"
        def django_view(request):
            mark_safe(request.GET["a"])  # finding: CWE-79
            format_html("<b>{}</b>", request.GET["a"])
            return HttpResponse("Hi %s" % request.GET["a"])  # finding: CWE-79
        def greeting(name):
            mark_safe(json.dumps(name))  # finding: CWE-79
            return f"<h1>{name}</h1>"  # finding: CWE-79
        jinja2.Environment(loader=loader)  # finding: CWE-79
        jinja2.Environment(autoescape=False)  # finding: CWE-79
        jinja2.Environment(autoescape=select_autoescape())
    """)


def test_redirects_and_outgoing_requests():
    assert_marked("""
        def view():
            url = request.args["url"]
            redirect(url)  # finding: CWE-601
            redirect(url_for("page", name=url))
            redirect("/search?q=" + url)
            response.headers["Location"] = url  # finding: CWE-601, CWE-113
            requests.get(url)  # finding: CWE-918
            requests.get(f"https://{url}.example.com/data")  # finding: CWE-918
            requests.get(f"https://api.example.com/users/{url}")
            requests.get(API, params={"q": url})
            urllib.request.urlopen(urllib.request.Request(url))  # finding: CWE-918
            if urlparse(url).netloc == "":
                redirect(url)
            if urlparse(url).scheme == "https":
                httpx.get(url)  # finding: CWE-918
            if urlparse(url).hostname in HOSTS:
                httpx.get(url)
            if "example.com" in url:  # finding: CWE-20
                redirect(url)  # finding: CWE-601
    """)


def test_headers_logs_and_sessions():
    assert_marked(r"""
        def view():
            name = request.args["name"]
            response.headers["X-Name"] = name  # finding: CWE-113
            response.headers["X-Name"] = name.replace("\r", "").replace("\n", "")
            app.logger.info(f"Search for {name}")  # finding: CWE-117
            logging.info("Search for %s", name)  # finding: CWE-117
            logging.info("Search for %r", name)
            logging.info(f"Search for {name!r}")
            session["role"] = name  # finding: CWE-501
            session["role"] = "guest"
            for key, value in request.json.items():
                setattr(user, key, value)  # finding: CWE-915
    """)


def test_cookies():
    assert_marked("""
        response.set_cookie("theme", theme)  # finding: CWE-614
        response.set_cookie("theme", theme, secure=False)  # finding: CWE-614
        response.set_cookie("session", sid, secure=True)  # finding: CWE-1004
        response.set_cookie("session", sid, secure=True, httponly=True)
        response.set_cookie("session", sid, **options)
        response.set_cookie("session", "", expires=0)
        app.config["SESSION_COOKIE_SECURE"] = False  # finding: CWE-614
    """)


def test_error_details():
    assert_marked("""
        @app.route("/")
        def view():
            try:
                work()
            except ValueError as error:
                return jsonify(error=str(error)), 400
            except OSError as error:
                logging.exception(error)
                return "Failed", 500
            except KeyError:
                return traceback.format_exc()  # finding: CWE-209
            except Exception as error:
                return jsonify({"error": str(error)}), 500  # finding: CWE-209
    """)


def test_framework_switches():
    assert_marked("""
        app = Flask(__name__)
        app.run(debug=True)  # finding: CWE-489
        app.run(debug=False, host="0.0.0.0")
        app.debug = True  # finding: CWE-489
        app.config["DEBUG"] = True  # finding: CWE-489
        asyncio.run(main(), debug=True)
        app.config["WTF_CSRF_ENABLED"] = False  # finding: CWE-352
        CORS(app)  # finding: CWE-942
        CORS(app, origins=["https://example.com"])
        api.add_middleware(CORSMiddleware, allow_origins=["*"])  # finding: CWE-942
        @csrf_exempt  # finding: CWE-352
        def view(request): ...
    """)


def test_what_a_response_gives_away():
    assert_marked("""
        @app.route("/")
        def view():
            row = cur.fetchone()
            if a:
                return f"<p>{row[0]}</p>"  # finding: CWE-79
            if b:
                return f"<p>{escape(row[0])}</p>"
            if c:
                return jsonify(dict(os.environ))  # finding: CWE-200
            if d:
                return jsonify(name=user.name, password=user.password)  # finding: CWE-200
            return jsonify(name=user.name)
        @app.errorhandler(Exception)
        def failed(error):
            return str(error), 500  # finding: CWE-209
        @app.errorhandler(404)
        def missing(error):
            return str(error), 404
    """)


def test_a_requests_model_is_as_safe_as_the_types_of_its_fields():
    assert_marked("""
        from enum import Enum
        class Order(str, Enum):
            up = "asc"
        class Page(BaseModel):
            size: int | None = None
            sort: str = "id"
        class Search(Page):
            TABLE: ClassVar[str] = "items"
            order: Order
            name: str
        @app.post("/search")
        def search(body: Search, order: Order, raw: str):
            db.execute(f"SELECT * FROM {body.TABLE} ORDER BY 1 {order.value} LIMIT {body.size}")
            db.execute(f"SELECT * FROM t ORDER BY a {body.order.value}, b {Order(raw).value}")
            db.execute(f"SELECT * FROM t ORDER BY {body.sort}")  # finding: CWE-89
            db.execute(f"SELECT * FROM t WHERE name = '{body.name}'")  # finding: CWE-89
    """)
