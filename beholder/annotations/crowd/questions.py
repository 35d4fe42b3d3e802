"""A few questions about the rater, each with fixed answers, so that nobody types something that identifies them."""

from django.core.exceptions import ValidationError

from beholder.errors import Refused

MAX_QUESTIONS = 10


def parse_questions(text: str) -> dict[str, list[str]]:
    """One question a line.

    >>> parse_questions("Your age: under 30 | 30 or over")
    {'Your age': ['under 30', '30 or over']}
    """
    questions = {}
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            head, bar, rest = line.partition("|")
            question, _, first = head.rpartition(":")
            answers = [answer.strip() for answer in [first, *rest.split("|")]]
            if not (bar and question.strip() and all(answers)) or question.strip() in questions:
                raise ValidationError(f"Line {number} must be a new question, like “Your age: under 30 | 30 or over”.")
            questions[question.strip()] = answers
    if len(questions) > MAX_QUESTIONS:
        raise ValidationError(f"Ask at most {MAX_QUESTIONS} questions.")
    return questions


def validate_questions(text: str) -> None:
    parse_questions(text)


def check_answers(text: str, answers: dict[str, str]) -> dict[str, str]:
    """A rater may leave any question out."""
    questions = parse_questions(text)
    if not all(answer in questions.get(question, ()) for question, answer in answers.items()):
        raise Refused("answers: each must be one of those that the study offers for its question.")
    return answers
