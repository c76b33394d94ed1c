"""The web page: try a request, review code with the critic, and browse the stored runs."""

from mendgate.web.routes import router

__all__ = ["router"]
