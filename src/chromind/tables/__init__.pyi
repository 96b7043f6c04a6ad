from .columns import find_column as find_column
from .columns import numbers_in as numbers_in
from .read import TableSource as TableSource
from .read import read_table as read_table
from .write import check_table_path as check_table_path
from .write import plain_data as plain_data
from .write import write_table as write_table
