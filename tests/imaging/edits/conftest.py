import cv2
import pytest


@pytest.fixture(params=[True, False], ids=["tuned", "plain"])
def either_opencv(request):
    """OpenCV as installed, and as on a processor with neither Intel's IPP nor wide vectors."""
    optimised, ipp = cv2.useOptimized(), cv2.ipp.useIPP()
    if not request.param:
        cv2.setUseOptimized(False)
        cv2.ipp.setUseIPP(False)
    yield
    cv2.setUseOptimized(optimised)
    cv2.ipp.setUseIPP(ipp)
