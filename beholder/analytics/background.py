JOB_KINDS = {
    "score": ("quick", "Score votes", "beholder.analytics.scoring.score_study"),
    "export-tables": ("quick", "Export tables", "beholder.analytics.exporting.export_study"),
    "export": ("bulk", "Export tables and images", "beholder.analytics.exporting.export_study"),
}
SWEEPS = ["beholder.analytics.results.queue_due_scoring"]
