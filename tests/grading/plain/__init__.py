"""An independent, slow reference: a course's grades, one student at a time.

It is written from the manual's words, tries every possibility in turn, and imports nothing from
the product.
"""
