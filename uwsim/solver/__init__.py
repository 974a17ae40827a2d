"""The built-in normal-mode solver: every trapped mode of a layered fluid, with loss treated exactly.

A mode is a solution of

    ρ (φ'/ρ)' + (q(z) - k²) φ = 0,    q = ω² / c(z)²,  c complex,

that meets both boundaries. The stages, a file each:

    guide     reduces an ocean to its boundaries and the part of the k² plane that holds its modes
    mesh      cuts the depth into steps
    shooting  carries a solution across the steps
    seeds     places first guesses, by counting sign changes on the real axis
    census    counts the complex roots, independently, by the argument principle
    roots     moves the guesses onto the roots until the census is met
    shapes    joins solutions from both ends and normalises them
    batch     runs the stages for each ocean

Eight values of k² go through each stage together, as lanes.
"""
