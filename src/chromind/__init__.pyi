from .errors import ChromindError as ChromindError
from .images import load_picture as load_picture
from .tables import read_table as read_table
from .tables import write_table as write_table
