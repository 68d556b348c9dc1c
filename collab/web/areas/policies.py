"""Which policy serves each task, and which are suspended."""

from collab.policies import promotion, removal, screening, views
from collab.web.area import Area

AREA = Area(
    use_cases=(
        *(views.list_policies, views.policy_view),
        *(promotion.promote_policy, promotion.roll_back_policy),
        *(promotion.suspend_policy, promotion.resume_policy, removal.delete_policy),
        screening.screen_context,
    )
)
