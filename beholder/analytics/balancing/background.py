JOB_KINDS = {"plan-balance": ("quick", "Plan a balanced study", "beholder.analytics.balancing.proposing.propose")}
