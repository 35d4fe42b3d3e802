JOB_KINDS: dict[str, tuple[str, str, str]] = {}
SWEEPS = ["beholder.annotations.leases.expire_all_leases"]
