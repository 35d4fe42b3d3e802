JOB_KINDS = {"replay": ("bulk", "Replay recipes", "beholder.annotations.editing.replay_job.replay_recipes")}
SWEEPS = ["beholder.annotations.leases.expire_all_leases"]
