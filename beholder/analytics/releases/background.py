JOB_KINDS = {
    "release": ("bulk", "Build a release", "beholder.analytics.releases.releasing.make_release"),
    "import-release": ("bulk", "Import a release", "beholder.analytics.releases.importing.import_release"),
}
