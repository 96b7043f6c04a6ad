"""The claims of Lin et al. (2024): about pictures, the SVM and the EEG."""

from chromind.papers.claims import lin2024_eeg as eeg
from chromind.papers.claims import lin2024_pictures as pictures
from chromind.papers.claims import lin2024_svm as svm

EXPERIMENTS = (
    pictures.histograms,
    pictures.gratings,
    pictures.classes,
    svm.paintings,
    svm.printed_figures,
    svm.leakage,
    eeg.printed_tests,
    eeg.sphericity,
    eeg.planted_effects,
    eeg.beyond_reach,
)
