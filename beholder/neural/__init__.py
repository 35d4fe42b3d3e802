"""What needs a neural network, chiefly revision after Cheng, Wang, Xue, Liang and Zhang (2021). Needs no Django.

`settings`, `result`, `render`, `operators`, `heatmaps` and `grid` import no torch, so a web process may use them.
Equation numbers are those of the paper, "A Hypothesis for the Aesthetic Appreciation in Neural Networks".
"""
