"""The use cases behind the Trials tab, and behind a patient's taking part."""

from collab.trials import planning, report, running, taking_part
from collab.web.area import Area

AREA = Area(
    use_cases=(
        *(planning.plan_trial, running.list_trials, running.start_trial),
        *(running.stop_enrolling, running.close_trial, report.trial_report),
        *(taking_part.trial_on_offer, taking_part.trial_of_session, taking_part.leave_trial),
    )
)
