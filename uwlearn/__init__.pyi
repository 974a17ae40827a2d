from .evaluation import evaluate as evaluate
from .matrices import features as features
from .model import Model as Model
from .prediction import predict as predict
from .storage import load_model as load_model
from .storage import save_model as save_model
from .training import train as train
