from rest_framework.pagination import CursorPagination


class Paging(CursorPagination):
    """A cursor neither skips nor repeats rows while votes arrive, and the last page costs what the first does."""

    ordering = "pk"
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000
