"""A course that can be worked by hand."""

BOOK = """Student,ID,HW 1,HW 2,HW 3,Midterm,Final
Points Possible,,10,10,10,100,200
Ada,007,10,8,3,50,180
Bo,008,9,9,9,90,80
"""
WEIGHTED = """official: traditional
categories:
  HW: {weight: 20}
  Midterm: {weight: 30}
  Final: {weight: 50}
"""


def said(results, student=0):
    plan = results.plan
    return [
        (None if reason.item is None else plan.items[reason.item].name, reason.text)
        for reason in results.reasons[student]
    ]
