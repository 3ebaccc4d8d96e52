"""One HTML page with the scores, plots and every miss. It needs no script and no network."""

from erstwhile.bench.report.page import write_report

__all__ = ["write_report"]
