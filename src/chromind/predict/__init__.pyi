from .application import Predictions as Predictions
from .application import apply as apply
from .grid import svm_grid as svm_grid
from .model import Model as Model
from .model import load_model as load_model
from .result import Fit as Fit
from .scores import Score as Score
from .validation import fit as fit
