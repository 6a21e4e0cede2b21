import pytest
from web.pages import Site


@pytest.fixture
def site(browser, tmp_path):
    site = Site(browser, tmp_path)
    yield site
    site.close()
