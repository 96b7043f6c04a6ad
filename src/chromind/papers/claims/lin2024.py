"""The claims of Lin et al. (2024): those about the EEG, then those about pictures and ratings."""

from chromind.papers.claims import lin2024_eeg as eeg
from chromind.papers.claims import lin2024_pictures as pictures

EXPERIMENTS = (
    pictures.histograms,
    pictures.paintings,
    pictures.svm_figures,
    pictures.leakage,
    eeg.printed_tests,
    eeg.sphericity,
    eeg.planted_effects,
    eeg.beyond_reach,
)
