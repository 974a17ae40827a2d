"""Choi, Choo and Lee (2019), "Acoustic Classification of Surface and Underwater Vessels in the Ocean
Using Supervised Machine Learning", repeated on a stand-in for their ocean."""
