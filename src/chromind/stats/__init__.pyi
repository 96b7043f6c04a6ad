from .anova import Anova as Anova
from .anova import marginal_means as marginal_means
from .anova import repeated_anova as repeated_anova
from .apa import apa_p as apa_p
from .apa import apa_sentence as apa_sentence
from .apa import apa_test as apa_test
from .multiplicity import adjust_p as adjust_p
