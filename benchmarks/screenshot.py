"""A picture of the page at 1440 x 900, showing the demo.

python benchmarks/screenshot.py OUT.png [STEP]
"""

import sys

from chromium import BOTH_VIEWERS, chromium, new_page, running_app

if __name__ == "__main__":
    with running_app() as app, chromium() as browser:
        page = new_page(browser)
        page.goto(app.url)
        page.wait_for_selector(BOTH_VIEWERS)
        page.wait_for_selector("#suggestions button:visible")
        for step in sys.argv[2:3]:
            page.locator("#cursor").fill(step)
            page.wait_for_selector(f"{BOTH_VIEWERS}[data-drawn='{step}']")
        page.wait_for_timeout(3000)  # the reconstruction builds up over a few frames
        page.screenshot(path=sys.argv[1])
