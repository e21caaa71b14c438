"""One self-contained HTML file, and the macros and stylesheet that the web app reuses."""

from sparring.reports.html.report import write
from sparring.reports.html.templating import STYLESHEET, environment

__all__ = ["STYLESHEET", "environment", "write"]
