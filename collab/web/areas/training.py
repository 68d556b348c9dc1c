"""The use cases of the Research page's Retrain tab."""

from collab.training import jobs, readiness
from collab.web.area import Area

AREA = Area(
    use_cases=(readiness.training_data, jobs.start_training, jobs.list_jobs, jobs.cancel_job)
)
