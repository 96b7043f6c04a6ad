from .app import Links as Links
from .app import serve_study as serve_study
from .app import study_app as study_app
