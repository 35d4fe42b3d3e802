JOB_KINDS: dict[str, tuple[str, str, str]] = {}
