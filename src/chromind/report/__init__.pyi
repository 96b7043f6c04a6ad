from .anova import plot_means as plot_means
from .anova import write_anova_report as write_anova_report
from .classes import class_report as class_report
from .pictures import picture_report as picture_report
