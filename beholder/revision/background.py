JOB_KINDS = {
    "revise": ("neural", "Revise images", "beholder.revision.revising.revise_images"),
    # Rendering takes a moment and no torch, so it does not wait behind thousands of revisions.
    "render-revision": ("quick", "Render a revision", "beholder.revision.rendering.render_revision"),
}
SWEEPS = ["beholder.revision.waiting.explain_waits"]
