from .anova import plot_means as plot_means
from .anova import write_anova_report as write_anova_report
from .classes import class_report as class_report
from .gaze import plot_gaze_traces as plot_gaze_traces
from .gaze import plot_scan_path as plot_scan_path
from .gaze import write_gaze_report as write_gaze_report
from .pictures import picture_report as picture_report
