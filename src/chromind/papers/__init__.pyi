from .reproduction import Reproduction as Reproduction
from .reproduction import reproduce as reproduce
from .reproduction import reproduction_report as reproduction_report
from .tour.site import write_demo as write_demo
from .verdicts import Check as Check
from .verdicts import Claim as Claim
