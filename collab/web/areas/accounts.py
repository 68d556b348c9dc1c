"""The accounts pages, and how they reach their use cases."""

from collab import accounts, audit, sharing, sign_ins, users
from collab.access import ROLES
from collab.web.area import Area, Page

AREA = Area(
    pages=(
        Page("/users", "Users", "accounts/users", ("admin",)),
        Page("/audit", "Audit", "accounts/audit", ("admin",)),
        Page("/account", "Your account", "accounts/own", ROLES, in_menu=False),
    ),
    use_cases=(
        *(accounts.invite, users.list_users, users.set_roles, users.reset_user),
        *(users.disable_user, users.sign_out_user, audit.audit_trail),
        *(sign_ins.my_account, sign_ins.change_password, sign_ins.sign_out_everywhere),
        *(sharing.colleagues, sharing.share_session, sharing.stop_sharing),
        *(sharing.hand_over_patient, sharing.hand_over_caseload),
    ),
)
