from .application import Predictions as Predictions
from .application import apply as apply
from .fitting import fit as fit
from .lin2024.grid import svm_grid as svm_grid
from .model import Model as Model
from .model import load_model as load_model
from .result import Fit as Fit
from .validation.scores import Score as Score
