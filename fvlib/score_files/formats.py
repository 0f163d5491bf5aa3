"""The marks of the formats that fvlib writes."""

BOB_COLUMNS = (
    *("probe_template_id", "probe_subject_id", "probe_key"),
    *("bio_ref_template_id", "bio_ref_subject_id", "score"),
)
FAILED = "#failed"  # ends the probe's name in PyEER's files, whose scores must all be finite
