# Headless Chromium, Chrome and Firefox, and the browsers that Playwright and Puppeteer have downloaded.

locals {
  downloads = tool_config("browser").env

  # Null if you have downloaded none. Then a sandbox can, into its cache.
  playwright = tool_dir("PLAYWRIGHT_BROWSERS_PATH", lookup(local.downloads, "PLAYWRIGHT_BROWSERS_PATH", null))
  puppeteer  = tool_dir("PUPPETEER_CACHE_DIR", lookup(local.downloads, "PUPPETEER_CACHE_DIR", null))
}

use "tools" {}

# No profile, which contains cookies and passwords, and no display, through which a command could type.
read_only = optional(concat(
  installed(["chromium", "chrome", "google-chrome", "google-chrome-stable", "chromedriver"], "resources.pak", ["."]),
  installed(["firefox", "geckodriver"], "libxul.so", ["."]),
  compact([local.playwright, local.puppeteer]),
))

platform "linux" {
  read_only = optional([
    "/opt/google/chrome", "/opt/microsoft/msedge",
    "/etc/chromium", "/etc/chromium.d", "/etc/firefox", "/etc/firefox-esr", "/etc/fonts",
  ])
}

env = merge(
  {
    PLAYWRIGHT_BROWSERS_PATH = coalesce(local.playwright, "${cache_dir()}/ms-playwright")
    PUPPETEER_CACHE_DIR      = coalesce(local.puppeteer, "${cache_dir()}/puppeteer")
    MOZ_HEADLESS             = "1"

    # A browser's own sandbox needs namespaces, which a command cannot make. So a page
    # that takes over the browser can do what the policy allows, and no more.
    CHROME_EXTRA_FLAGS             = "--no-sandbox"
    PUPPETEER_DANGEROUS_NO_SANDBOX = "true"
  },
  { for name in ["CHROME_BIN", "PUPPETEER_EXECUTABLE_PATH"] : name => env(name) if env(name, "") != "" },
)
