"""Every phrase of the rater's pages. A study may replace any of them, to translate or to reword."""

import re

from django.core.exceptions import ValidationError

PHRASES = {
    "agree": "I agree to take part",
    "decline": "No, thanks",
    "consent_version": "Consent version",
    "declined_title": "You are not taking part",
    "declined_text": "Nothing was recorded. You can close this page.",
    "go_back": "Go back",
    "continue": "Continue",
    "wrong_device_title": "This device does not suit the study",
    "wrong_device_text": "It needs a larger window, or a computer with a mouse. Enlarge the window or change device.",
    "try_again": "Try again",
    "questions_title": "About you",
    "no_answer": "Prefer not to say",
    "plates_title": "Which digit do you see?",
    "plate": "A circle of coloured dots",
    "no_digit": "None",
    "instructions_title": "What to do",
    "how_to_answer": (
        "Choose from 1 ({low}) to {points} ({high}) with the buttons or the number keys. "
        "If you slip, go back and choose again."
    ),
    "how_to_choose": (
        "Tap or click the picture that you choose, or use the buttons or the keys 1 and 2. "
        "If you slip, go back and choose again."
    ),
    "pair_count": "There are {count} pairs.",
    "version": "Version {number}",
    "practice_first": "First come {count} practice pictures, to show you the range.",
    "picture_count": "There are {count} pictures.",
    "start": "Start",
    "practice_over_title": "Practice is over",
    "practice_over_text": "Now come the {count} pictures that count.",
    "place": "{number} of {count}",
    "practice_place": "Practice {number} of {count}",
    "picture": "Picture {number} of {count}",
    "progress": "Progress",
    "your_rating": "Your rating",
    "back": "← Back",
    "forward": "Next →",
    "check": "To show that you are paying attention, answer {score} here.",
    "review_title": "That was the last picture",
    "review_text": "Finish to get your completion code. After that, your ratings cannot be changed.",
    "finish": "Finish",
    "change": "Change a rating",
    "saving_title": "Saving your ratings",
    "saving_text": "Please keep this page open.",
    "reconnecting": "Reconnecting. Your ratings are safe; please keep this page open.",
    "done_title": "Thank you",
    "done_text": "All your ratings are saved.",
    "failed_text": "You did not pass this study's checks, so it ends here.",
    "your_code": "Your completion code:",
    "rate_more": "Rate more pictures",
    "someone_else": "Someone else wants to take part on this device",
    "wait_title": "Please wait",
    "wait_text": "There are no pictures for you just now. If a place comes free, this page continues by itself.",
    "full_title": "This study is full",
    "full_text": "There is nothing left for you to rate. Thank you for your interest.",
    "sorry": "Sorry",
    "paused": "This study is paused. Please try again later.",
    "taken_part": "You have already taken part in this study.",
    "barred": "You helped to make this study's pictures, so you cannot rate them.",
    "no_id": "The link has no valid participant ID. Please open the study from the site that sent you.",
    "withdraw_link": "Keep this link to withdraw your ratings later",
    "withdraw_title": "Withdraw from the study",
    "withdraw_text": (
        "This erases your ratings, your answers and your participant ID, and cannot be undone. "
        "If you are owed payment, wait for it first."
    ),
    "withdraw": "Erase my data",
    "withdrawn_title": "Your data is erased",
    "withdrawn_text": "Your ratings, answers and participant ID are no longer in this study.",
    "withdrawn_releases": "Your ratings, without your identity, are in these releases. The researchers are told.",
    "needs_script": "This study needs JavaScript. Please turn it on and reload.",
}
RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}
MAX_PHRASE = 1000


def validate_wording(wording: object) -> None:
    if not isinstance(wording, dict):
        raise ValidationError("Give an object that maps phrases' names to their text.")
    for name, text in wording.items():
        if name not in PHRASES:
            raise ValidationError(f"There is no phrase named “{name}”.")
        if not isinstance(text, str) or not 0 < len(text) <= MAX_PHRASE or re.search("[\0\ud800-\udfff]", text):
            raise ValidationError(f"“{name}” must be text of 1 to {MAX_PHRASE:,} characters.")
        if unknown := _blanks(text) - _blanks(PHRASES[name]):
            raise ValidationError(f"“{name}” has no {min(unknown)} to fill in.")
    if "{score}" not in wording.get("check", "{score}"):
        raise ValidationError("“check” must say which answer to give, with {score}.")


def _blanks(text: str) -> set[str]:
    return set(re.findall(r"\{\w+\}", text))
