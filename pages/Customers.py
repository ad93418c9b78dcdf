"""Who is at risk? One customer's card: why, and what would change it?"""

from churn_core.ui import customer_list, draw, frame, later_files

session = frame.open_page("Customers", needs=frame.MODEL)

tab = draw.tabs("Who is at risk", "Score a file", "Weekly upload", key="customers-tab")
if tab == "Who is at risk":
    customer_list.show(session)
elif tab == "Score a file":
    later_files.score_tab(session)
else:
    later_files.weekly_tab(session)
