from .app import lab_app as lab_app
from .app import serve_lab as serve_lab
