"""Everything about a sample array in one call, as text, files or an HTML page.

Names imported as themselves are for the project's other packages, and are not public.
"""

from eatools.report.content import Figure as Figure
from eatools.report.content import Report as Report
from eatools.report.content import Section as Section
from eatools.report.content import Table as Table
from eatools.report.elements import element_table as element_table
from eatools.report.folder import FIGURE_FORMATS as FIGURE_FORMATS
from eatools.report.folder import REPORT as REPORT
from eatools.report.folder import TABLE_FORMATS as TABLE_FORMATS
from eatools.report.folder import check_folder as check_folder
from eatools.report.folder import earlier_files as earlier_files
from eatools.report.folder import file_names as file_names
from eatools.report.folder import write_report as write_report
from eatools.report.itol import write_itol
from eatools.report.page import report_html as report_html
from eatools.report.ratings import RELIABLE as RELIABLE
from eatools.report.ratings import rate as rate
from eatools.report.summary import FIGURES as FIGURES
from eatools.report.summary import TABLES as TABLES
from eatools.report.summary import Summary as Summary
from eatools.report.summary import summarize
from eatools.report.view import View as View
from eatools.report.view import explore
from eatools.report.wording import CLUSTER_TERMS as CLUSTER_TERMS

__all__ = ["explore", "summarize", "write_itol"]
