"""The networks of the two papers, and the parts that they are built from.

In shapes, B is the batch, S the source's words, T the target's, E an embedding, H a state and V the generator's words.
"""
