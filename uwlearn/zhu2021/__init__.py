"""The experiment of Zhu, Dong, Salvo Rossi and Landrø (2021), on event S5 of SWellEx-96 or its stand-in."""
