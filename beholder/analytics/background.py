from beholder.analytics.balancing import background as balancing
from beholder.analytics.curation import background as curation
from beholder.analytics.hypothesis import background as hypothesis
from beholder.analytics.releases import background as releases

JOB_KINDS = {
    **curation.JOB_KINDS,
    **balancing.JOB_KINDS,
    **releases.JOB_KINDS,
    **hypothesis.JOB_KINDS,
    "score": ("quick", "Score votes", "beholder.analytics.scoring.score_study"),
    "rehearse": ("bulk", "Rehearse with simulated raters", "beholder.analytics.rehearsing.rehearse"),
    "export-tables": ("quick", "Export tables", "beholder.analytics.exporting.export_study"),
    "export": ("bulk", "Export tables and images", "beholder.analytics.exporting.export_study"),
    "measure": ("bulk", "Measure images", "beholder.analytics.measuring.measure_subject"),
    "measure-depth": ("neural", "Measure images, with depth", "beholder.analytics.measuring.measure_subject"),
    "import-ratings": ("bulk", "Import outside ratings", "beholder.analytics.databases.check_outside_ratings"),
    "report": ("bulk", "Measure and report", "beholder.analytics.reporting.build_report"),
    "report-depth": ("neural", "Measure and report, with depth", "beholder.analytics.reporting.build_report"),
}
SWEEPS = [
    "beholder.analytics.results.queue_due_scoring",
    "beholder.analytics.withdrawals.clear_withdrawn_exports",
    "beholder.analytics.orphans.clear_orphans",
]
