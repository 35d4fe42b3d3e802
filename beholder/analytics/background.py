JOB_KINDS = {
    "score": ("quick", "Score votes", "beholder.analytics.scoring.score_study"),
    "export-tables": ("quick", "Export tables", "beholder.analytics.exporting.export_study"),
    "export": ("bulk", "Export tables and images", "beholder.analytics.exporting.export_study"),
    "measure": ("bulk", "Measure images", "beholder.analytics.measuring.measure_subject"),
    "measure-depth": ("neural", "Measure images, with depth", "beholder.analytics.measuring.measure_subject"),
    "import-ratings": ("bulk", "Import outside ratings", "beholder.analytics.databases.check_outside_ratings"),
    "report": ("bulk", "Measure and report", "beholder.analytics.reporting.build_report"),
    "report-depth": ("neural", "Measure and report, with depth", "beholder.analytics.reporting.build_report"),
}
SWEEPS = ["beholder.analytics.results.queue_due_scoring"]
