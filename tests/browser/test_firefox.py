import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.browser.harness import LINES, server

DRAWN = f"return [...document.querySelectorAll('{LINES}')].map((line) => line.getAttribute('d')).join()"


@pytest.fixture
def firefox():
    program, driver = shutil.which("firefox") or shutil.which("firefox-esr"), shutil.which("geckodriver")
    if not (program and driver):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox and geckodriver are not installed")
    options, behind_script = webdriver.FirefoxOptions(), Path(program).parent / "FirefoxApp" / "firefox"
    options.binary_location = str(behind_script) if behind_script.exists() else program  # conda-forge's
    options.add_argument("-headless")
    # With both paths given, Selenium looks for nothing on the network.
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.set_window_size(1440, 1000)
        yield browser


def test_the_charts_follow_a_drag_in_firefox(firefox):
    def until(condition):
        return WebDriverWait(firefox, 120).until(lambda _: condition())

    with server() as (address, _):
        firefox.get(address)
        until(lambda: firefox.find_elements(By.CSS_SELECTOR, f"[data-exact=true] {LINES}"))
        slider, cards = (firefox.find_element(By.CSS_SELECTOR, s) for s in (".fv [type=range]", ".fv-cards"))
        lines, words = firefox.execute_script(DRAWN), cards.text
        drag = webdriver.ActionChains(firefox).click_and_hold(slider)
        drag.move_by_offset(-slider.size["width"] // 4, 0).perform()
        until(lambda: cards.text != words)
        assert firefox.execute_script(DRAWN) != lines and "tau" not in firefox.current_url
        webdriver.ActionChains(firefox).release().perform()
        until(lambda: "tau=0.2" in firefox.current_url)
        until(lambda: firefox.find_elements(By.CSS_SELECTOR, "[data-exact=true]"))
