JOB_KINDS = {
    "inspect": ("bulk", "Find borders and duplicates", "beholder.analytics.curation.inspecting.inspect_pool"),
    "screen": ("neural", "Screen content", "beholder.analytics.curation.screening.screen_pool"),
    "crop-few": ("quick", "Crop borders", "beholder.analytics.curation.cropping.crop_borders"),
    "crop": ("bulk", "Crop borders", "beholder.analytics.curation.cropping.crop_borders"),
}
